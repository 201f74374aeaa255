"""Stand-ins for lab instruments, on loopback or a pseudo-terminal. They follow published protocols
and other people's drivers, and have never been held against the instruments themselves."""
