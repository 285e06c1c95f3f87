"""Where sounds come from, as the channels tell it."""
