{{- include "mcptool.checks" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "mcptool.metadata" . | nindent 2 }}
data:
  tools.yaml: {{ .Values.config | quote }}
  {{- range $path, $text := .Values.files }}
  {{ include "mcptool.fileKey" $path }}: {{ $text | quote }}
  {{- end }}
