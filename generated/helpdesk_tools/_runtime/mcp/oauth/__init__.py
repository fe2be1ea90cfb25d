"""The server as an OAuth resource server: who is calling, and with which API credential."""
