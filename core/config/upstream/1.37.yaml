# npm run upstream-lists writes this from the source and the programs of Kubernetes 1.37.2.

flags:
  apiServer:
    Level: v
    bool: >-
      aggregator-reject-forwarding-redirect allow-privileged anonymous-auth audit-log-batch-throttle-enable
      audit-log-compress audit-log-truncate-enabled audit-webhook-batch-throttle-enable audit-webhook-truncate-enabled
      contention-profiling disable-http2-serving emulation-forward-compatible enable-aggregator-routing
      enable-bootstrap-token-auth enable-garbage-collector enable-logs-handler enable-priority-and-fairness
      encryption-provider-config-automatic-reload help log-json-split-stream log-text-split-stream
      permit-address-sharing permit-port-sharing profiling runtime-config-emulation-forward-compatible
      service-account-extend-token-expiration service-account-lookup shutdown-send-retry-after watch-cache
    colonSeparatedMultimapStringString: feature-gates
    duration: >-
      audit-log-batch-max-wait audit-webhook-batch-max-wait audit-webhook-initial-backoff
      authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
      authorization-webhook-cache-unauthorized-ttl coordinated-leadership-lease-duration
      coordinated-leadership-renew-deadline coordinated-leadership-retry-period etcd-compaction-interval
      etcd-count-metric-poll-period etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-readycheck-timeout
      event-ttl kubelet-timeout livez-grace-period log-flush-frequency request-timeout
      service-account-max-token-expiration shutdown-delay-duration shutdown-watch-termination-grace-period
      storage-initialization-timeout
    float: goaway-chance
    float32: >-
      audit-log-batch-throttle-qps audit-webhook-batch-throttle-qps
    hidden: >-
      apiserver-count audit-webhook-batch-initial-backoff default-watch-cache-size kubelet-port kubelet-read-only-port
    int: >-
      audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-throttle-burst audit-log-maxage
      audit-log-maxbackup audit-log-maxsize audit-log-truncate-max-batch-size audit-log-truncate-max-event-size
      audit-webhook-batch-buffer-size audit-webhook-batch-max-size audit-webhook-batch-throttle-burst
      audit-webhook-truncate-max-batch-size audit-webhook-truncate-max-event-size default-not-ready-toleration-seconds
      default-unreachable-toleration-seconds delete-collection-workers http2-max-streams-per-connection
      kubernetes-service-node-port lease-reuse-duration-seconds max-connection-bytes-per-sec
      max-mutating-requests-inflight max-requests-inflight min-request-timeout secure-port
    int32Slice: tls-curve-preferences
    ip: >-
      advertise-address bind-address
    mapStringString: >-
      oidc-required-claim runtime-config
    namedCertKey: tls-sni-cert-key
    pattern=N,...: vmodule
    portRange: service-node-port-range
    quantity: >-
      log-json-info-buffer-size log-text-info-buffer-size
    string: >-
      admission-control-config-file allow-metric-labels-manifest audit-log-format audit-log-mode audit-log-path
      audit-log-version audit-policy-file audit-webhook-config-file audit-webhook-mode audit-webhook-version
      authentication-config authentication-token-webhook-config-file authentication-token-webhook-version
      authorization-config authorization-policy-file authorization-webhook-config-file authorization-webhook-version
      cert-dir client-ca-file debug-socket-path egress-selector-config-file encryption-provider-config
      endpoint-reconciler-type etcd-cafile etcd-certfile etcd-keyfile etcd-prefix external-hostname
      kubelet-certificate-authority kubelet-client-certificate kubelet-client-key logging-format oidc-ca-file
      oidc-client-id oidc-groups-claim oidc-groups-prefix oidc-issuer-url oidc-username-claim oidc-username-prefix
      peer-advertise-ip peer-advertise-port peer-ca-file proxy-client-cert-file proxy-client-key-file
      requestheader-client-ca-file service-account-jwks-uri service-account-signing-endpoint
      service-account-signing-key-file service-cluster-ip-range show-hidden-metrics-for-version storage-backend
      storage-media-type tls-cert-file tls-min-version tls-private-key-file token-auth-file tracing-config-file
    stringArray: >-
      service-account-issuer service-account-key-file
    stringToString: allow-metric-labels
    strings: >-
      admission-control api-audiences authorization-mode cors-allowed-origins disable-admission-plugins disabled-metrics
      emulated-version enable-admission-plugins etcd-servers etcd-servers-overrides kubelet-preferred-address-types
      min-compatibility-version oidc-signing-algs requestheader-allowed-names requestheader-extra-headers-prefix
      requestheader-group-headers requestheader-uid-headers requestheader-username-headers
      strict-transport-security-directives tls-cipher-suites watch-cache-sizes
    version: version
  controllerManager:
    Level: v
    bool: >-
      allocate-node-cidrs authentication-skip-lookup authentication-tolerate-lookup-failure configure-cloud-routes
      contention-profiling disable-attach-detach-reconcile-sync disable-force-detach-on-timeout disable-http2-serving
      enable-dynamic-provisioning enable-garbage-collector enable-hostpath-provisioner enable-leader-migration help
      leader-elect log-json-split-stream log-text-split-stream permit-address-sharing permit-port-sharing profiling
      use-service-account-credentials
    colonSeparatedMultimapStringString: feature-gates
    duration: >-
      attach-detach-reconcile-sync-period authentication-token-webhook-cache-ttl
      authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl cluster-signing-duration
      controller-shutdown-timeout controller-start-interval endpoint-updates-batch-period
      endpointslice-updates-batch-period horizontal-pod-autoscaler-cpu-initialization-period
      horizontal-pod-autoscaler-downscale-stabilization horizontal-pod-autoscaler-initial-readiness-delay
      horizontal-pod-autoscaler-sync-period leader-elect-lease-duration leader-elect-renew-deadline
      leader-elect-retry-period legacy-service-account-token-clean-up-period log-flush-frequency min-resync-period
      mirroring-endpointslice-updates-batch-period namespace-sync-period node-monitor-grace-period node-monitor-period
      node-startup-grace-period pvclaimbinder-sync-period resource-quota-sync-period route-reconciliation-period
    float: horizontal-pod-autoscaler-tolerance
    float32: >-
      kube-api-qps node-eviction-rate secondary-node-eviction-rate unhealthy-zone-threshold
    hidden: >-
      allow-untagged-cloud node-sync-period
    int: >-
      http2-max-streams-per-connection secure-port
    int32: >-
      concurrent-cron-job-syncs concurrent-daemonset-syncs concurrent-deployment-syncs
      concurrent-device-taint-eviction-syncs concurrent-disruption-syncs concurrent-endpoint-syncs
      concurrent-ephemeralvolume-syncs concurrent-gc-syncs concurrent-horizontal-pod-autoscaler-syncs
      concurrent-job-syncs concurrent-namespace-syncs concurrent-rc-syncs concurrent-replicaset-syncs
      concurrent-resource-quota-syncs concurrent-resourceclaim-syncs concurrent-service-endpoint-syncs
      concurrent-serviceaccount-token-syncs concurrent-statefulset-syncs concurrent-ttl-after-finished-syncs
      concurrent-validating-admission-policy-status-syncs kube-api-burst large-cluster-size-threshold
      max-endpoints-per-slice mirroring-concurrent-service-endpoint-syncs mirroring-max-endpoints-per-subset
      node-cidr-mask-size node-cidr-mask-size-ipv4 node-cidr-mask-size-ipv6 pv-recycler-increment-timeout-nfs
      pv-recycler-minimum-timeout-hostpath pv-recycler-minimum-timeout-nfs pv-recycler-timeout-increment-hostpath
      terminated-pod-gc-threshold
    int32Slice: tls-curve-preferences
    ip: bind-address
    namedCertKey: tls-sni-cert-key
    pattern=N,...: vmodule
    quantity: >-
      log-json-info-buffer-size log-text-info-buffer-size
    string: >-
      allow-metric-labels-manifest authentication-kubeconfig authorization-kubeconfig cert-dir cidr-allocator-type
      client-ca-file cloud-config cloud-provider cluster-cidr cluster-name cluster-signing-cert-file
      cluster-signing-key-file cluster-signing-kube-apiserver-client-cert-file
      cluster-signing-kube-apiserver-client-key-file cluster-signing-kubelet-client-cert-file
      cluster-signing-kubelet-client-key-file cluster-signing-kubelet-serving-cert-file
      cluster-signing-kubelet-serving-key-file cluster-signing-legacy-unknown-cert-file
      cluster-signing-legacy-unknown-key-file external-cloud-volume-plugin flex-volume-plugin-dir kube-api-content-type
      kubeconfig leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace
      leader-migration-config logging-format master pv-recycler-pod-template-filepath-hostpath
      pv-recycler-pod-template-filepath-nfs requestheader-client-ca-file root-ca-file service-account-private-key-file
      service-cluster-ip-range show-hidden-metrics-for-version tls-cert-file tls-min-version tls-private-key-file
    stringToString: allow-metric-labels
    strings: >-
      authorization-always-allow-paths controllers disabled-metrics emulated-version min-compatibility-version
      requestheader-allowed-names requestheader-extra-headers-prefix requestheader-group-headers
      requestheader-uid-headers requestheader-username-headers tls-cipher-suites
    version: version
  scheduler:
    Level: v
    bool: >-
      authentication-skip-lookup authentication-tolerate-lookup-failure contention-profiling disable-http2-serving help
      leader-elect log-json-split-stream log-text-split-stream permit-address-sharing permit-port-sharing profiling
    colonSeparatedMultimapStringString: feature-gates
    duration: >-
      authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
      authorization-webhook-cache-unauthorized-ttl leader-elect-lease-duration leader-elect-renew-deadline
      leader-elect-retry-period log-flush-frequency pod-max-in-unschedulable-pods-duration
    float32: kube-api-qps
    int: >-
      http2-max-streams-per-connection secure-port
    int32: kube-api-burst
    int32Slice: tls-curve-preferences
    ip: bind-address
    namedCertKey: tls-sni-cert-key
    pattern=N,...: vmodule
    quantity: >-
      log-json-info-buffer-size log-text-info-buffer-size
    string: >-
      allow-metric-labels-manifest authentication-kubeconfig authorization-kubeconfig cert-dir client-ca-file config
      kube-api-content-type kubeconfig leader-elect-resource-lock leader-elect-resource-name
      leader-elect-resource-namespace logging-format master requestheader-client-ca-file show-hidden-metrics-for-version
      tls-cert-file tls-min-version tls-private-key-file write-config-to
    stringToString: allow-metric-labels
    strings: >-
      authorization-always-allow-paths disabled-metrics emulated-version min-compatibility-version
      requestheader-allowed-names requestheader-extra-headers-prefix requestheader-group-headers
      requestheader-uid-headers requestheader-username-headers tls-cipher-suites
    version: version
gatesLacking:
  kube-scheduler: ControllerManagerReleaseLeaderElectionLockOnExit
featureGates:
  "false": >-
    AllowOverwriteTerminationGracePeriodSeconds DeclarativeValidationTakeover GitRepoVolumeDriver SeparateCacheWatchRPC
  "true": >-
    AggregatedDiscoveryRemoveBetaType CPUManagerPolicyOptions CRDValidationRatcheting CSIServiceAccountTokenSecrets
    CustomResourceFieldSelectors DRAAdminAccess DRAExtendedResource DRAPrioritizedList DRAResourceClaimDeviceStatus
    DeclarativeValidation DisableAllocatorDualWrite DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion
    DynamicResourceAllocation ExecProbeTimeout ExternalServiceAccountTokenSigner HPAConfigurableTolerance
    HostnameOverride ImageMaximumGCAge ImageVolume InOrderInformers InPlacePodVerticalScaling
    InPlacePodVerticalScalingInitContainers JobManagedBy KubeletCgroupDriverFromCRI KubeletFineGrainedAuthz KubeletPSI
    KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletTracing MatchLabelKeysInPodAffinity
    MultiCIDRServiceAllocator MutableCSINodeAllocatableCount NFTablesProxyMode NodeDeclaredFeatures
    NodeInclusionPolicyInPodTopologySpread NodeLogQuery NodeSwap PLEGOnDemandRelist PodObservedGenerationTracking
    PodReadyToStartContainersCondition PodSchedulingReadiness PreferSameTrafficDistribution ProcMountType
    RecoverVolumeExpansionFailure RecursiveReadOnlyMounts RelaxedEnvironmentVariableValidation
    RelaxedServiceNameValidation SELinuxChangePolicy SELinuxMountReadWriteOncePod SeparateTaintEvictionController
    ServiceAccountTokenJTI ServiceAccountTokenNodeBinding ServiceAccountTokenNodeBindingValidation
    ServiceAccountTokenPodNodeInfo SupplementalGroupsPolicy SystemdWatchdog TopologyManagerPolicyOptions
    UserNamespacesSupport VolumeAttributesClass WatchCacheInitializationPostStartHook WinDSR WinOverlay
  unlocked: >-
    APIResponseCompression APIServerIdentity APIServerWebhookAuthenticationToken APIServingWithRoutine AllAlpha AllBeta
    AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests AllowParsingUserUIDFromCertAuth
    AllowServiceExternalIPs AllowUnsafeMalformedObjectDeletion AtomicFIFO AtomicWriteVolumeUserFields
    AuthorizePodWebsocketUpgradeCreatePermission CBORServingAndStorage CPUManagerPolicyAlphaOptions
    CPUManagerPolicyBetaOptions CRDObservedGenerationTracking CRIListStreaming CSIVolumeHealth
    ChangeContainerStatusOnKubeletRestart ClearingNominatedNodeNameAfterBinding ClientsAllowCARotation ClientsAllowCBOR
    ClientsAllowTLSCacheGC ClientsPreferCBOR CloudControllerManagerWatchBasedRoutesReconciliation
    CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection ComponentFlagz ComponentStatusz
    CompositePodGroup ConcurrentWatchObjectDecode ConsistentListFromCacheSkipTimeoutFallback ConstrainedImpersonation
    ContainerCheckpoint ContainerRestartRules ContainerStopSignals ContextualLogging
    ControllerManagerReleaseLeaderElectionLockOnExit CoordinatedLeaderElection CrossNamespaceVolumeDataSource
    CustomCPUCFSQuotaPeriod DRAConsumableCapacity DRADerivedAttributes DRADeviceBindingConditions
    DRADeviceCompatibilityGroups DRADeviceTaintRules DRADeviceTaints DRAFractionalCapacityRange DRAListTypeAttributes
    DRANodeAllocatableResources DRAOptionalNodeOperations DRAPartitionableDevices DRAPartitionableDevicesType
    DRAResourceClaimGranularStatusAuthorization DRAResourcePoolStatus DRASchedulerFilterTimeout
    DRAWorkloadResourceClaims DeclarativeValidationBeta DefaultPodSysctls DeploymentReplicaSetTerminatingReplicas
    DetectCacheInconsistency EmptyDirVolumeMode EnvFiles EtcdRangeStream EventedPLEG EvictionRequestAPI
    ExcludeAdmissionWebhookVirtualResources ExtendWebSocketsToKubelet GRPCContainerProbeTLS GenericWorkload
    GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority H2CContainerProbe HPAGeneration
    HPAOptimizedSelectorStore HPAScaleToZero HugepageAwareEviction ImageVolumeWithDigest InOrderInformersBatchProcess
    InPlacePodLevelResourcesVerticalScaling InPlacePodVerticalScalingExclusiveCPUs
    InPlacePodVerticalScalingExclusiveMemory InPlacePodVerticalScalingMemoryBackedVolumes
    InPlacePodVerticalScalingSchedulerPreemption InformerResourceVersion InterPodAffinityHostnameFastPath KMSv1
    KubeProxyIPVS KubeProxyNFTablesLocalhostNodePorts KubeletAllocatedPodsEndpoint KubeletCrashLoopBackOffMax
    KubeletEnsureSecretPulledImages KubeletInUserNamespace KubeletPodResourcesListUseActivePods
    KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC KubeletServiceAccountTokenForCredentialProviders
    ListFromCacheSnapshot LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions
    ManifestBasedAdmissionControlConfig MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge
    MaxUnavailableStatefulSet MemoryQoS MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
    MutableSchedulingDirectivesForSuspendedJobs MutatingAdmissionPolicy NFTablesNetlink NativeHistograms
    NodeControllerLeaseCircuitBreaker NodeLifecycleConditions NominatedNodeNameForExpectation OpenAPIEnums
    OpportunisticBatching PersistentVolumeClaimUnusedSinceTime PodAndContainerStatsFromCRI PodCertificateRequest
    PodDeletionCost PodGroupPreemptionPolicy PodLevelResourceManagers PodLevelResources PodLevelResourcesFixDefaulting
    PodLevelResourcesFixKubeletQOSClass PodLogsQuerySplitStreams PodTopologyLabelsAdmission PodsAPI
    PortForwardWebsockets QOSReserved ReduceDefaultCrashLoopBackOffDecay ReloadKubeletClientCAFile
    ReloadKubeletServerCertificateFile RemoteRequestHeaderUID ResourceHealthStatus ResourceHealthStatusMessage
    RestartAllContainersOnContainerExits RotateKubeletServerCertificate RuntimeClassInImageCriApi SELinuxMount
    SchedulerAsyncAPICalls SchedulerAsyncPreemption SchedulerPopFromBackoffQ SchedulerPreQueueingHints
    ServiceAccountNodeAudienceRestriction ServiceCIDRStatusFieldWiping ShardedListAndWatch SizeBasedListCostEstimate
    StaleControllerConsistencyDaemonSet StaleControllerConsistencyHPA StaleControllerConsistencyJob
    StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet StatefulSetRecreateStrategy
    StatefulSetSemanticRevisionComparison StorageCapacityScoring StorageNamespaceIndex StorageVersionAPI
    StorageVersionHash StorageVersionMigrator StrictIPCIDRValidation StructuredAuthenticationConfigurationEgressSelector
    StructuredAuthenticationConfigurationJWKSMetrics TaintTolerationComparisonOperators
    TokenRequestServiceAccountUIDValidation TopologyAwareWorkloadScheduling TopologyManagerPolicyAlphaOptions
    TopologyManagerPolicyBetaOptions TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation
    UnknownVersionInteroperabilityProxy UnlockWhileProcessingFIFO UserNamespacesHostNetworkSupport
    VolumeBindMountOptions VolumeLimitScaling WatchList WatchListClient WatchListCompression
    WebhookRoundTripLoadBalancing WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork
    WorkloadWithJob
admissionPlugins: >-
  AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
  ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
  EventRateLimit ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology LimitRanger
  MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists NamespaceLifecycle
  NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize
  PodGroupProtection PodNodeSelector PodResizeValidator PodSecurity PodTolerationRestriction PodTopologyLabels Priority
  ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy
  ValidatingAdmissionWebhook
authorizationModes: >-
  ABAC AlwaysAllow AlwaysDeny Node RBAC Webhook
kubelet:
  kind: string
  apiVersion: string
  enableServer: bool
  staticPodPath: string
  podLogsDir: string
  syncFrequency: duration
  fileCheckFrequency: duration
  httpCheckFrequency: duration
  staticPodURL: string
  staticPodURLHeader: { "*": [string] }
  address: string
  port: int32
  readOnlyPort: int32
  tlsCertFile: string
  tlsPrivateKeyFile: string
  tlsCipherSuites: [string]
  tlsCurvePreferences: [int32]
  tlsMinVersion: string
  rotateCertificates: bool
  serverTLSBootstrap: bool
  authentication:
    x509:
      clientCAFile: string
    webhook:
      enabled: bool
      cacheTTL: duration
    anonymous:
      enabled: bool
  authorization:
    mode: string
    webhook:
      cacheAuthorizedTTL: duration
      cacheUnauthorizedTTL: duration
  registryPullQPS: int32
  registryBurst: int32
  imagePullCredentialsVerificationPolicy: string
  preloadedImagesVerificationAllowlist: [string]
  eventRecordQPS: int32
  eventBurst: int32
  enableDebuggingHandlers: bool
  enableContentionProfiling: bool
  healthzPort: int32
  healthzBindAddress: string
  oomScoreAdj: int32
  clusterDomain: string
  clusterDNS: [string]
  streamingConnectionIdleTimeout: duration
  nodeStatusUpdateFrequency: duration
  nodeStatusReportFrequency: duration
  nodeLeaseDurationSeconds: int32
  imageMinimumGCAge: duration
  imageMaximumGCAge: duration
  imageGCHighThresholdPercent: int32
  imageGCLowThresholdPercent: int32
  volumeStatsAggPeriod: duration
  kubeletCgroups: string
  systemCgroups: string
  cgroupRoot: string
  cgroupsPerQOS: bool
  cgroupDriver: string
  cpuManagerPolicy: string
  singleProcessOOMKill: bool
  cpuManagerPolicyOptions: { "*": string }
  cpuManagerReconcilePeriod: duration
  memoryManagerPolicy: string
  topologyManagerPolicy: string
  topologyManagerScope: string
  topologyManagerPolicyOptions: { "*": string }
  qosReserved: { "*": string }
  runtimeRequestTimeout: duration
  hairpinMode: string
  maxPods: int32
  podCIDR: string
  podPidsLimit: int64
  resolvConf: string
  runOnce: bool
  cpuCFSQuota: bool
  cpuCFSQuotaPeriod: duration
  nodeStatusMaxImages: int32
  maxOpenFiles: int64
  contentType: string
  kubeAPIQPS: int32
  kubeAPIBurst: int32
  serializeImagePulls: bool
  maxParallelImagePulls: int32
  evictionHard: { "*": string }
  evictionSoft: { "*": string }
  evictionSoftGracePeriod: { "*": string }
  evictionPressureTransitionPeriod: duration
  evictionMaxPodGracePeriod: int32
  evictionMinimumReclaim: { "*": string }
  mergeDefaultEvictionSettings: bool
  podsPerCore: int32
  enableControllerAttachDetach: bool
  protectKernelDefaults: bool
  makeIPTablesUtilChains: bool
  iptablesMasqueradeBit: int32
  iptablesDropBit: int32
  featureGates: { "*": bool }
  failSwapOn: bool
  memorySwap:
    swapBehavior: string
  containerLogMaxSize: string
  containerLogMaxFiles: int32
  containerLogMaxWorkers: int32
  containerLogMonitorInterval: duration
  configMapAndSecretChangeDetectionStrategy: string
  systemReserved: { "*": string }
  kubeReserved: { "*": string }
  reservedSystemCPUs: string
  showHiddenMetricsForVersion: string
  systemReservedCgroup: string
  kubeReservedCgroup: string
  enforceNodeAllocatable: [string]
  allowedUnsafeSysctls: [string]
  defaultPodSysctls: { "*": string }
  volumePluginDir: string
  providerID: string
  kernelMemcgNotification: bool
  logging:
    format: string
    flushFrequency: durationOrNanoseconds
    verbosity: uint32
    vmodule: [{ filePattern: string, verbosity: uint32 }]
    options:
      text:
        splitStream: bool
        infoBufferSize: quantity
      json:
        splitStream: bool
        infoBufferSize: quantity
  enableSystemLogHandler: bool
  enableSystemLogQuery: bool
  shutdownGracePeriod: duration
  shutdownGracePeriodCriticalPods: duration
  shutdownGracePeriodByPodPriority: [{ priority: int32, shutdownGracePeriodSeconds: int64 }]
  crashLoopBackOff:
    maxContainerRestartPeriod: duration
  reservedMemory: [{ numaNode: int32, limits: { "*": quantity } }]
  enableProfilingHandler: bool
  enableDebugFlagsHandler: bool
  seccompDefault: bool
  memoryThrottlingFactor: float64
  memoryReservationPolicy: string
  registerWithTaints: [{ key: string, value: string, effect: string, timeAdded: string }]
  registerNode: bool
  tracing:
    endpoint: string
    samplingRatePerMillion: int32
  localStorageCapacityIsolation: bool
  containerRuntimeEndpoint: string
  imageServiceEndpoint: string
  failCgroupV1: bool
  userNamespaces:
    idsPerPod: int64
kubeProxy:
  kind: string
  apiVersion: string
  featureGates: { "*": bool }
  clientConnection:
    kubeconfig: string
    acceptContentTypes: string
    contentType: string
    qps: float32
    burst: int32
  logging:
    format: string
    flushFrequency: durationOrNanoseconds
    verbosity: uint32
    vmodule: [{ filePattern: string, verbosity: uint32 }]
    options:
      text:
        splitStream: bool
        infoBufferSize: quantity
      json:
        splitStream: bool
        infoBufferSize: quantity
  hostnameOverride: string
  bindAddress: string
  healthzBindAddress: string
  metricsBindAddress: string
  bindAddressHardFail: bool
  enableProfiling: bool
  showHiddenMetricsForVersion: string
  mode: string
  iptables:
    masqueradeBit: int32
    masqueradeAll: bool
    localhostNodePorts: bool
    syncPeriod: duration
    minSyncPeriod: duration
  ipvs:
    syncPeriod: duration
    minSyncPeriod: duration
    scheduler: string
    excludeCIDRs: [string]
    strictARP: bool
    tcpTimeout: duration
    tcpFinTimeout: duration
    udpTimeout: duration
  nftables:
    masqueradeBit: int32
    masqueradeAll: bool
    syncPeriod: duration
    minSyncPeriod: duration
  winkernel:
    networkName: string
    sourceVip: string
    enableDSR: bool
    rootHnsEndpointName: string
    forwardHealthCheckVip: bool
  detectLocalMode: string
  detectLocal:
    bridgeInterface: string
    interfaceNamePrefix: string
  clusterCIDR: string
  nodePortAddresses: [string]
  oomScoreAdj: int32
  conntrack:
    maxPerCore: int32
    min: int32
    tcpEstablishedTimeout: duration
    tcpCloseWaitTimeout: duration
    tcpBeLiberal: bool
    udpTimeout: duration
    udpStreamTimeout: duration
  configSyncPeriod: duration
  portRange: string
  windowsRunAsService: bool
