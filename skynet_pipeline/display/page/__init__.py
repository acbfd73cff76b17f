"""One HTML file that shows a version and, with results, the verdict on them."""

from skynet_pipeline.display.page.page import Page, page_of

__all__ = ["Page", "page_of"]
