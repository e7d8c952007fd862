"""From an update to its handler: screening, the guard, dispatch, and the command menus."""
