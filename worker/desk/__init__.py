"""The desk: the pages where labelers review and operators see what is wrong."""
