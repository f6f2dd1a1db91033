"""The gallery, claims, and a lesson's pages and editor."""
