apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: boxscribe

resources:
  - namespace.yaml
  - access.yaml
  - network.yaml
  - cronjob.yaml

# Kustomize can't rewrite a name inside rayjob.yaml, so these names get no hash suffix.
generatorOptions:
  disableNameSuffixHash: true
configMapGenerator:
  - name: config
    files: [config.toml]
  - name: rayjob
    files: [rayjob.yaml]

# Any image whose entry point is kubectl, within one minor version of the cluster.
images:
  - name: kubectl
    newName: rancher/kubectl
    newTag: v1.34.1
