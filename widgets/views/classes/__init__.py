"""A class as an overview of thumbnails: to compose it, and to jump in it."""
