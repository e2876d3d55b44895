/** The REST API as OpenAPI 3.1, from the schemas that check its requests. */
import type * as z from 'zod'
import { NDJSON, streamPath } from './router.ts'
import { ExecuteV3, ExecuteV4, ROUTES } from './routes.ts'
import { ErrorEnvelope, jsonSchema } from './shapes.ts'

const json = (schema: z.ZodType): object => ({ 'application/json': { schema: jsonSchema(schema) } })
const lines = (description: string): object => ({ [NDJSON]: { schema: { type: 'string', description } } })

function operation(path: string, summary: string, request: object, answer: object): [string, object] {
  const responses = {
    200: { description: 'The answer', content: answer },
    default: { $ref: '#/components/responses/Error' },
  }
  const parameters = ['X-App-Id', 'Idempotency-Key'].map((name) => ({ name, in: 'header', schema: { type: 'string' } }))
  const operationId = path.replace('/ai/toolkit', '').slice(1).replaceAll('/', '-')
  return [
    path,
    { post: { operationId, summary, parameters, requestBody: { required: true, content: request }, responses } },
  ]
}

export function openApi(version: string): object {
  const streams = ([3, 4] as const).map((number) =>
    operation(
      streamPath(number),
      'Run a tool while its input arrives',
      {
        ...json(number === 3 ? ExecuteV3 : ExecuteV4),
        ...lines('A start message like the JSON body, delta messages with argsTextDelta, and an end message'),
      },
      lines('The events action, operation_cancelled, completed or error, and done'),
    ),
  )
  return {
    openapi: '3.1.0',
    info: { title: 'Stet: the AI Toolkit API', version },
    security: [{ bearer: [] }],
    paths: Object.fromEntries([
      ...ROUTES.map(({ path, summary, body, answer }) => operation(path, summary, json(body), json(answer))),
      ...streams,
    ]),
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      responses: { Error: { description: 'A refusal or a failure', content: json(ErrorEnvelope) } },
    },
  }
}
