"""Go. A package is the files of one folder that have the same `package` clause."""
