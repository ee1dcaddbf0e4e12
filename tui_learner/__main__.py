from tui_learner.cli.main import main

main()
