# Starts the RayJob, waits for it, and fails if it fails or doesn't start.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: retrain
spec:
  schedule: "0 3 8 * *" # The dump of the 1st takes some days to appear.
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 86400
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 2 # A retry resumes the work. After a failed check, it fails again within seconds.
      activeDeadlineSeconds: 1900800 # 22 days. A launcher that is stuck mustn't hold up the next month's.
      template:
        spec:
          serviceAccountName: launcher
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - &kubectl
              name: clear
              image: kubectl
              args: [delete, rayjob/retrain, --ignore-not-found, --timeout=2m]
              resources:
                requests: {cpu: 10m, memory: 64Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: rayjob, mountPath: /rayjob, readOnly: true}
            - <<: *kubectl
              name: start
              args: [create, --filename=/rayjob/rayjob.yaml]
            # KubeRay never ends a RayJob that it finds invalid. Three attempts at this step fit in an hour.
            - <<: *kubectl
              name: submitted
              args: [wait, rayjob/retrain, "--for=jsonpath={.status.jobStatus}", --timeout=15m]
            - <<: *kubectl
              name: wait
              args: [wait, rayjob/retrain, "--for=jsonpath={.status.endTime}", --timeout=170h]
          containers:
            - <<: *kubectl
              name: verdict
              args: [wait, rayjob/retrain, "--for=jsonpath={.status.jobStatus}=SUCCEEDED", --timeout=2s]
          volumes:
            - name: rayjob
              configMap: {name: rayjob}
