"""`Sample`: what a case asks and how it is judged, for every export and for the scoring."""
