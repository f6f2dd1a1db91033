"""A model as a stand-alone script."""
