apiVersion: v1
kind: Service
metadata:
  {{- include "mcptool.metadata" . | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "mcptool.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: mcp
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
