"""Where the `topopilot` command begins. Each worker process imports this again, so it imports nothing itself."""


def main() -> None:
    from topopilot.imports import importing

    with importing():
        from topopilot.apps import cli

    cli.main()
