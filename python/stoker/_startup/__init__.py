"""Put on the path of child processes by stoker.as_dali."""
