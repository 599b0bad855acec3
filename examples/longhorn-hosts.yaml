# Three nodes that are ready for Longhorn and for NFS volumes. Longhorn itself is a module, or a chart that you install.
config:
  slipway:ssh: { user: deploy }
  slipway:hosts:
    node: { address: 192.0.2.11, count: 3, roles: [control-plane, worker] }
  slipway:kubernetes:
    version: "1.37.2"
  # Longhorn brings a default StorageClass of its own.
  slipway:addons: { storage: false }
  slipway:host:
    packages:
      - { apt: open-iscsi, dnf: iscsi-initiator-utils }
      - { apt: nfs-common, dnf: nfs-utils }
      - { apt: dmsetup, dnf: device-mapper }
      - cryptsetup
    modules: [iscsi_tcp, dm_crypt, nfs]
    files:
      # The package starts iscsid only on demand, and Longhorn wants to find it running.
      - path: /etc/systemd/system/multi-user.target.d/iscsid.conf
        mode: "644"
        restart: iscsid
        text: |
          [Unit]
          Wants=iscsid.service
      # Where multipathd is installed, it would take Longhorn's disks for its own. Leave this out on a host with a SAN.
      - path: /etc/multipath/conf.d/longhorn.conf
        text: |
          blacklist {
            devnode "^sd[a-z0-9]+"
          }
