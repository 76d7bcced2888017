from qcuegraph.cli import main

main()
