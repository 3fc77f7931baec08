"""The users of an application: adding their messages, and exporting or erasing one whole."""
