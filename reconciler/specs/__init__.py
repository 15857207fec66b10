"""From spec files to stored objects: loading, checking, planning and applying."""
