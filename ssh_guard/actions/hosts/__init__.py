"""Keeping hosts: listing and testing them and, for a person, adding, trusting, opening and removing them."""
