"""The process that runs a notebook: an IPython shell, and the two ways to start one."""
