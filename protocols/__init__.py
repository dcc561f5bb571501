"""One module or package for each wire. They translate; the call path decides."""
