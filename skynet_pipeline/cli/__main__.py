from skynet_pipeline.cli.main import main

main()
