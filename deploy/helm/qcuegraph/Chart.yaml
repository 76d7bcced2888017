apiVersion: v2
name: qcuegraph
description: Decides what a vision-language model should look at.
version: 0.1.0
appVersion: 0.1.0
