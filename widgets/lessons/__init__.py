"""Teaching with the app: the gallery, scenes and claims, Present, and writing a lesson."""
