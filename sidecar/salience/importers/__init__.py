"""Notes from files. A new kind of file is a module with `claims` and `read`, and a row in `kinds.py`."""
