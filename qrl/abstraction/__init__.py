"""Merging similar states: categories, clusters and the merged model."""
