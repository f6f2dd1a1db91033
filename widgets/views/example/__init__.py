"""The canvas on which a picture is edited, wherever the window shows one."""
