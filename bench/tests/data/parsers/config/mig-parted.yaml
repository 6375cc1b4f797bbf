version: v1
mig-configs:
  mine:
    - {devices: [0], device-filter: ["0x233010DE"], mig-enabled: true, mig-devices: {1g.10gb: 3, 3g.40gb: 1}}
    - {devices: [1], mig-enabled: false}
