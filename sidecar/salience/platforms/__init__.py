"""Every call that differs between platforms: signals, pipes, quoting, and the hooks' private channel.

Locks are SQLite's own. A file's mode keeps it private on POSIX; on Windows the user's profile does.
A command hook imports this at every tool call, so both halves import what is slow only where it is used.
"""

import sys

if sys.platform == "win32":
    from salience.platforms import windows as native
else:
    from salience.platforms import posix as native

__all__ = ["native"]
