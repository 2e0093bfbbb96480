repo:
  namespace: phaser
  api: v2.0
