"""Running students' programs as processes: sandboxes, ports, cores and limits.

A `launcher.Launcher` builds a program and makes a fresh copy of it for each start. `meeting`
starts a copy that connects to us, `dialling` one that listens, and `piping` one that speaks through
its standard streams. All get the process from the `spawner`, as a `running.Running`.
"""
