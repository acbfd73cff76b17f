load_from:
  - python_module:
      module_name: skynet_pipeline.definitions
      location_name: skynet_pipeline
