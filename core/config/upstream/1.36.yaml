# npm run upstream-lists writes this from the source alone of Kubernetes 1.36.3.

featureGates:
  "false": >-
    AllowOverwriteTerminationGracePeriodSeconds GitRepoVolumeDriver SeparateCacheWatchRPC
  "true": >-
    APIServerTracing AggregatedDiscoveryRemoveBetaType AnonymousAuthConfigurableEndpoints AnyVolumeDataSource
    AuthorizeNodeWithSelectors AuthorizeWithSelectors BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting
    CSIServiceAccountTokenSecrets ConsistentListFromCache CustomResourceFieldSelectors DRAAdminAccess
    DeclarativeValidation DisableAllocatorDualWrite DisableNodeKubeProxyVersion DynamicResourceAllocation
    ExecProbeTimeout ExternalServiceAccountTokenSigner ImageMaximumGCAge ImageVolume InOrderInformers
    InPlacePodVerticalScaling JobBackoffLimitPerIndex JobManagedBy JobPodReplacementPolicy JobSuccessPolicy
    KubeletCgroupDriverFromCRI KubeletFineGrainedAuthz KubeletPSI KubeletPodResourcesDynamicResources
    KubeletPodResourcesGet KubeletTracing LogarithmicScaleDown MatchLabelKeysInPodAffinity MultiCIDRServiceAllocator
    MutableCSINodeAllocatableCount NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeLogQuery NodeSwap
    OrderedNamespaceDeletion PodLifecycleSleepAction PodLifecycleSleepActionAllowZero PodObservedGenerationTracking
    PodSchedulingReadiness PreferSameTrafficDistribution ProcMountType RecoverVolumeExpansionFailure
    RecursiveReadOnlyMounts RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation
    ResilientWatchCacheInitialization RetryGenerateName SELinuxChangePolicy SELinuxMountReadWriteOncePod
    SchedulerQueueingHints SeparateTaintEvictionController ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
    ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo SidecarContainers
    StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration
    SupplementalGroupsPolicy SystemdWatchdog TopologyManagerPolicyOptions UserNamespacesSupport VolumeAttributesClass
    WinDSR WinOverlay
  unlocked: >-
    APIResponseCompression APIServerIdentity APIServingWithRoutine AllAlpha AllBeta AllowDNSOnlyNodeCSR
    AllowInsecureKubeletCertificateSigningRequests AllowParsingUserUIDFromCertAuth AllowServiceExternalIPs
    AllowUnsafeMalformedObjectDeletion AtomicFIFO AuthorizePodWebsocketUpgradeCreatePermission CBORServingAndStorage
    CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CRDObservedGenerationTracking CRIListStreaming
    CSIVolumeHealth ChangeContainerStatusOnKubeletRestart ClearingNominatedNodeNameAfterBinding ClientsAllowCARotation
    ClientsAllowCBOR ClientsAllowTLSCacheGC ClientsPreferCBOR CloudControllerManagerWatchBasedRoutesReconciliation
    CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection ComponentFlagz ComponentStatusz
    ConcurrentWatchObjectDecode ConstrainedImpersonation ContainerCheckpoint ContainerRestartRules ContainerStopSignals
    ContextualLogging ControllerManagerReleaseLeaderElectionLockOnExit CoordinatedLeaderElection
    CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAConsumableCapacity DRADeviceBindingConditions
    DRADeviceTaintRules DRADeviceTaints DRAExtendedResource DRAListTypeAttributes DRANodeAllocatableResources
    DRAPartitionableDevices DRAPrioritizedList DRAResourceClaimDeviceStatus DRAResourceClaimGranularStatusAuthorization
    DRAResourcePoolStatus DRASchedulerFilterTimeout DRAWorkloadResourceClaims DeclarativeValidationBeta
    DeclarativeValidationTakeover DeploymentReplicaSetTerminatingReplicas DetectCacheInconsistency
    DisableCPUQuotaWithExclusiveCPUs EnvFiles EventedPLEG ExtendWebSocketsToKubelet GangScheduling GenericWorkload
    GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority HPAConfigurableTolerance HPAScaleToZero HostnameOverride
    ImageVolumeWithDigest InOrderInformersBatchProcess InPlacePodLevelResourcesVerticalScaling
    InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory
    InPlacePodVerticalScalingInitContainers InformerResourceVersion KMSv1 KubeletCrashLoopBackOffMax
    KubeletEnsureSecretPulledImages KubeletInUserNamespace KubeletPodResourcesListUseActivePods
    KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC KubeletServiceAccountTokenForCredentialProviders
    ListFromCacheSnapshot LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions
    ManifestBasedAdmissionControlConfig MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge
    MaxUnavailableStatefulSet MemoryQoS MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
    MutableSchedulingDirectivesForSuspendedJobs MutatingAdmissionPolicy NativeHistograms NodeDeclaredFeatures
    NominatedNodeNameForExpectation OpenAPIEnums OpportunisticBatching PLEGOnDemandRelist
    PersistentVolumeClaimUnusedSinceTime PodAndContainerStatsFromCRI PodCertificateRequest PodDeletionCost
    PodLevelResourceManagers PodLevelResources PodLogsQuerySplitStreams PodReadyToStartContainersCondition
    PodTopologyLabelsAdmission PodsAPI PortForwardWebsockets PreventStaticPodAPIReferences QOSReserved
    ReduceDefaultCrashLoopBackOffDecay RelaxedServiceNameValidation ReloadKubeletClientCAFile
    ReloadKubeletServerCertificateFile RemoteRequestHeaderUID ResourceHealthStatus ResourceHealthStatusMessage
    RestartAllContainersOnContainerExits RotateKubeletServerCertificate RuntimeClassInImageCriApi SELinuxMount
    SchedulerAsyncAPICalls SchedulerAsyncPreemption SchedulerPopFromBackoffQ ServiceAccountNodeAudienceRestriction
    ServiceCIDRStatusFieldWiping ShardedListAndWatch SizeBasedListCostEstimate StaleControllerConsistencyDaemonSet
    StaleControllerConsistencyJob StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet
    StatefulSetSemanticRevisionComparison StorageCapacityScoring StorageNamespaceIndex StorageVersionAPI
    StorageVersionHash StorageVersionMigrator StrictIPCIDRValidation StructuredAuthenticationConfigurationEgressSelector
    StructuredAuthenticationConfigurationJWKSMetrics TaintTolerationComparisonOperators
    TokenRequestServiceAccountUIDValidation TopologyAwareWorkloadScheduling TopologyManagerPolicyAlphaOptions
    TopologyManagerPolicyBetaOptions TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation
    UnknownVersionInteroperabilityProxy UnlockWhileProcessingFIFO UserNamespacesHostNetworkSupport VolumeLimitScaling
    WatchCacheInitializationPostStartHook WatchList WatchListClient WindowsCPUAndMemoryAffinity
    WindowsGracefulNodeShutdown WindowsHostNetwork WorkloadAwarePreemption WorkloadWithJob
admissionPlugins: >-
  AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
  ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
  EventRateLimit ExtendedResourceToleration ImagePolicyWebhook JobValidation LimitPodHardAntiAffinityTopology
  LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists NamespaceLifecycle
  NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize
  PodGroupProtection PodGroupWorkloadExists PodNodeSelector PodResizeValidator PodSecurity PodTolerationRestriction
  PodTopologyLabels Priority ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection
  TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook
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
