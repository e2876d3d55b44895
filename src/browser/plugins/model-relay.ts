import type { Model, ModelRequest, StreamEvent } from '../../library/api.d.ts'
import type { Client } from './client.ts'

/** Answers one request of Stet's assistant with the application's model. Events that pile up go in one message. */
export async function relay(
  client: Client,
  model: Model,
  id: string,
  request: object,
  signal: AbortSignal,
): Promise<void> {
  const events: StreamEvent[] = []
  let sending: Promise<unknown> = Promise.resolve()
  const send = (ending?: object): void => {
    sending = sending.then(() => client.send('model', { id, events: events.splice(0), ...ending }))
    sending.catch(() => {})
  }
  const onStream = (event: StreamEvent): void => {
    const last = events.at(-1)
    // Each of these has all the input so far.
    if (event.type === 'tool_input' && last?.type === event.type && last.index === event.index)
      events.splice(-1, 1, event)
    else if (events.push(event) === 1) send()
  }
  try {
    send({ answer: (await model({ ...request, signal, onStream } as ModelRequest)) ?? null })
  } catch (thrown) {
    const { message = 'The AI request failed.', status } = Object(thrown)
    send({ error: { message: String(message), status: Number(status) || undefined } })
  }
  await sending
}
