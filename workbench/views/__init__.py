"""The app. One pane a file; pages only arrange panes, and no pane knows another."""
