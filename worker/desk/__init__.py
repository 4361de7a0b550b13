"""The desk: the pages where analysts read and correct the news, and see what is wrong."""
