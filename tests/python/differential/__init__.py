"""Random cases, compared between the real libraries, the CPU and the GPU. See __main__.py."""
