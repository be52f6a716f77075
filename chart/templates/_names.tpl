{{- define "mcptool.name" -}}
{{ contains "mcptool" .Release.Name | ternary .Release.Name (printf "%s-mcptool" .Release.Name) }}
{{- end }}

{{- define "mcptool.selector" -}}
app.kubernetes.io/name: mcptool
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mcptool.metadata" -}}
name: {{ include "mcptool.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "mcptool.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* A ConfigMap's key cannot hold a slash. The hash keeps a/b apart from b. */}}
{{- define "mcptool.fileKey" -}}
{{ sha256sum . | trunc 8 }}-{{ base . }}
{{- end }}
