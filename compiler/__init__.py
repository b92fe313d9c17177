"""From a user's source to a loadable kernel."""
