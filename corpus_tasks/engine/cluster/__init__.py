"""Calls through dask.distributed. Only a run that has work for a cluster imports this."""
