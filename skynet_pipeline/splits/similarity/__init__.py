"""Near-duplicates: cases whose inputs share most of their character 5-grams, or an image."""
