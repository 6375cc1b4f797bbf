version: v1
mig-configs:
  mine:
    - {devices: [0], device-filter: ["0x20B710DE"], mig-enabled: true, mig-devices: {1g.6gb: 2, 2g.12gb: 1}}
    - {devices: [1], mig-enabled: false}
