# npm run upstream-lists writes this from the source alone of Kubernetes 1.35.4.

featureGates:
  "false": >-
    AllowOverwriteTerminationGracePeriodSeconds WatchFromStorageWithoutResourceVersion
  "true": >-
    APIServerTracing AggregatedDiscoveryRemoveBetaType AnonymousAuthConfigurableEndpoints AnyVolumeDataSource
    AuthorizeNodeWithSelectors AuthorizeWithSelectors BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting
    CSIMigrationPortworx ConsistentListFromCache CustomResourceFieldSelectors DisableAllocatorDualWrite
    DynamicResourceAllocation ExecProbeTimeout HonorPVReclaimPolicy ImageMaximumGCAge InPlacePodVerticalScaling
    JobBackoffLimitPerIndex JobManagedBy JobPodReplacementPolicy JobSuccessPolicy KubeletCgroupDriverFromCRI
    KubeletTracing LogarithmicScaleDown MatchLabelKeysInPodAffinity MemoryManager MultiCIDRServiceAllocator
    NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeSwap OrderedNamespaceDeletion PodLifecycleSleepAction
    PodLifecycleSleepActionAllowZero PodObservedGenerationTracking PodSchedulingReadiness PreferSameTrafficDistribution
    RecoverVolumeExpansionFailure RecursiveReadOnlyMounts RelaxedDNSSearchValidation
    RelaxedEnvironmentVariableValidation ResilientWatchCacheInitialization RetryGenerateName SchedulerQueueingHints
    SeparateTaintEvictionController ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
    ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo ServiceTrafficDistribution SidecarContainers
    StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration
    StructuredAuthorizationConfiguration SupplementalGroupsPolicy SystemdWatchdog TopologyAwareHints WinDSR WinOverlay
  unlocked: >-
    APIResponseCompression APIServerIdentity APIServingWithRoutine AllAlpha AllBeta AllowDNSOnlyNodeCSR
    AllowInsecureKubeletCertificateSigningRequests AllowParsingUserUIDFromCertAuth AllowUnsafeMalformedObjectDeletion
    AuthorizePodWebsocketUpgradeCreatePermission CBORServingAndStorage CPUManagerPolicyAlphaOptions
    CPUManagerPolicyBetaOptions CRDObservedGenerationTracking CSIServiceAccountTokenSecrets CSIVolumeHealth
    ChangeContainerStatusOnKubeletRestart ClearingNominatedNodeNameAfterBinding ClientsAllowCBOR ClientsPreferCBOR
    CloudControllerManagerWatchBasedRoutesReconciliation CloudControllerManagerWebhook ClusterTrustBundle
    ClusterTrustBundleProjection ComponentFlagz ComponentStatusz ConcurrentWatchObjectDecode ConstrainedImpersonation
    ContainerCheckpoint ContainerRestartRules ContainerStopSignals ContextualLogging CoordinatedLeaderElection
    CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAAdminAccess DRAConsumableCapacity
    DRADeviceBindingConditions DRADeviceTaintRules DRADeviceTaints DRAExtendedResource DRAPartitionableDevices
    DRAPrioritizedList DRAResourceClaimDeviceStatus DRASchedulerFilterTimeout DeclarativeValidation
    DeclarativeValidationTakeover DeploymentReplicaSetTerminatingReplicas DetectCacheInconsistency
    DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion EnvFiles EventedPLEG ExternalServiceAccountTokenSigner
    GangScheduling GenericWorkload GitRepoVolumeDriver GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority
    HPAConfigurableTolerance HPAScaleToZero HostnameOverride ImageVolume InOrderInformers InOrderInformersBatchProcess
    InPlacePodLevelResourcesVerticalScaling InPlacePodVerticalScalingAllocatedStatus
    InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister
    InformerResourceVersion KMSv1 KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletFineGrainedAuthz
    KubeletInUserNamespace KubeletPSI KubeletPodResourcesDynamicResources KubeletPodResourcesGet
    KubeletPodResourcesListUseActivePods KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC
    KubeletServiceAccountTokenForCredentialProviders ListFromCacheSnapshot
    LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions
    MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge MaxUnavailableStatefulSet MemoryQoS
    MutableCSINodeAllocatableCount MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
    MutableSchedulingDirectivesForSuspendedJobs MutatingAdmissionPolicy NodeDeclaredFeatures NodeLogQuery
    NominatedNodeNameForExpectation OpenAPIEnums OpportunisticBatching PodAndContainerStatsFromCRI PodCertificateRequest
    PodDeletionCost PodLevelResources PodLogsQuerySplitStreams PodReadyToStartContainersCondition
    PodTopologyLabelsAdmission PortForwardWebsockets PreventStaticPodAPIReferences ProcMountType QOSReserved
    ReduceDefaultCrashLoopBackOffDecay RelaxedServiceNameValidation ReloadKubeletServerCertificateFile
    RemoteRequestHeaderUID ResourceHealthStatus RestartAllContainersOnContainerExits RotateKubeletServerCertificate
    RuntimeClassInImageCriApi SELinuxChangePolicy SELinuxMount SELinuxMountReadWriteOncePod SchedulerAsyncAPICalls
    SchedulerAsyncPreemption SchedulerPopFromBackoffQ SeparateCacheWatchRPC ServiceAccountNodeAudienceRestriction
    SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison StorageCapacityScoring StorageNamespaceIndex
    StorageVersionAPI StorageVersionHash StorageVersionMigrator StrictIPCIDRValidation
    StructuredAuthenticationConfigurationEgressSelector StructuredAuthenticationConfigurationJWKSMetrics
    TaintTolerationComparisonOperators TokenRequestServiceAccountUIDValidation TopologyManagerPolicyAlphaOptions
    TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions TranslateStreamCloseWebsocketRequests
    UnauthenticatedHTTP2DOSMitigation UnknownVersionInteroperabilityProxy UserNamespacesHostNetworkSupport
    UserNamespacesSupport VolumeAttributesClass VolumeLimitScaling WatchCacheInitializationPostStartHook WatchList
    WatchListClient WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork
admissionPlugins: >-
  AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
  ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
  EventRateLimit ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology LimitRanger
  MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists NamespaceLifecycle
  NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize
  PodNodeSelector PodSecurity PodTolerationRestriction PodTopologyLabels Priority ResourceQuota RuntimeClass
  ServiceAccount StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook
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
