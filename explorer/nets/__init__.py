"""The network that joins the layers: embedding, blocks and read-out, and the hooks into them."""
