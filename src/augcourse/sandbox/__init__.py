"""Starting and supervising a shell process. `augcourse.execution.server` runs inside it."""
