"""How results are put into words, for the terminal, Markdown, a notebook and the page."""
