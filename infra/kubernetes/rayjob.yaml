# One `boxscribe run`. The head fetches and builds, and GPU workers exist only while a model is trained or evaluated.
# It needs KubeRay 1.6 or newer.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: retrain
spec:
  # A Ray job inherits OMP_NUM_THREADS=1. Set here, the head's number of CPUs doesn't reach the workers.
  entrypoint: env OMP_NUM_THREADS=16 boxscribe run /config/config.toml
  preRunningDeadlineSeconds: 840 # Frees the cluster just before the CronJob gives up on it.
  activeDeadlineSeconds: 604800
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    spec:
      serviceAccountName: worker
      restartPolicy: Never
      securityContext: &pod
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submitter
          image: &cpu registry.example/boxscribe:cpu
          securityContext: &container
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token} # KubeRay makes a token, and gives it to every pod.
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
      securityContext: *container
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # No training worker is placed here.
      template:
        spec:
          securityContext: *pod
          containers:
            - name: head
              image: *cpu
              securityContext: *container
              envFrom: &storage
                - secretRef: {name: storage}
              env:
                - {name: BOXSCRIBE_CONTACT, valueFrom: {configMapKeyRef: {name: wikimedia, key: contact}}}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_USAGE_STATS_REPORT_URL, value: ""}
              resources:
                requests: {cpu: "16", memory: 24Gi, ephemeral-storage: 20Gi}
                limits: {cpu: "16", memory: 24Gi}
              volumeMounts:
                - {name: config, mountPath: /config, readOnly: true}
          volumes:
            - name: config
              configMap: {name: config}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams:
          object-store-memory: "2000000000" # It holds only a model. The default would take all of /dev/shm.
        template:
          spec:
            serviceAccountName: worker
            securityContext: *pod
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: registry.example/boxscribe:cuda
                securityContext: *container
                envFrom: *storage
                resources: # A GPU's share of the CPUs loads its batches.
                  requests: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2"}
                  limits: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2"}
                volumeMounts:
                  - {name: shared-memory, mountPath: /dev/shm}
            volumes:
              - name: shared-memory # Batches and NCCL pass through it. What it holds counts as the pod's memory.
                emptyDir: {medium: Memory, sizeLimit: 16Gi}
