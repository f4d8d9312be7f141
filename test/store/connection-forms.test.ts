import fc from 'fast-check';
import { connectionUri, parseConnection } from '../../src/store/connection-forms.js';

test.each([
  [
    'postgresql://me:p%40ss%2Fw@DB.example:5432/shop',
    { connType: 'postgres', login: 'me', password: 'p@ss/w', host: 'db.example', port: 5432, schema: 'shop' },
  ],
  ['postgres://me:p@ss:100%@db', { connType: 'postgres', login: 'me', password: 'p@ss:100%', host: 'db' }],
  [
    'http://https://me:pw@api.example:8443/v1',
    { connType: 'http', host: 'https://api.example', login: 'me', password: 'pw', port: 8443, schema: 'v1' },
  ],
  ['http://https%3A%2F%2Fapi.example%2FV1', { connType: 'http', host: 'https://api.example/V1' }],
  ['postgres://%2Fvar%2FRun/db', { connType: 'postgres', host: '/var/Run', schema: 'db' }],
  ['redis://:pw@[::1]:6379/0', { connType: 'redis', password: 'pw', host: '::1', port: 6379, schema: '0' }],
  ['google-cloud-platform://', { connType: 'google_cloud_platform' }],
  [
    'aws://@/?region=eu+west&id=12345678901234567890&on=true',
    { connType: 'aws', extra: '{"region": "eu west", "id": 12345678901234567890, "on": true}' },
  ],
  ['x://h?__extra__=%7B%22a%22%3A%7B%22b%22%3A1%7D%7D', { connType: 'x', host: 'h', extra: '{"a":{"b":1}}' }],
  [
    ' {"conn_type":"postgresql","port":"5432","password":1234,"login":null,"extra":{"n":1.0}}',
    { connType: 'postgres', port: 5432, password: '1234', extra: '{"n": 1.0}' },
  ],
])('reads %s', (text, fields) => {
  expect(parseConnection('c', text)).toEqual({ connId: 'c', ...fields });
});

test.each([
  ['postgres://me:12#hunter2@db/x', '%23'],
  ['postgres://me:12/hunter2@db/x', '%2F'],
  ['postgres://me:12?hunter2@db/x', '%3F'],
  ['hunter2', 'neither JSON nor a URI'],
  ['{"password": "hunter2",}', 'line 1, column 24'],
  ['{"password": "hunter2", "user": "me"}', 'unknown field "user"'],
  ['{"port": "hunter2"}', 'whole number'],
  ['{"extra": "hunter2"}', 'The extra of connection "c"'],
])('refuses %s without repeating the password', (text, message) => {
  expect(() => parseConnection('c', text)).toThrow(message);
  expect(() => parseConnection('c', text)).not.toThrow('hunter2');
});

test("a connection's URI reads back as the connection", () => {
  const part = fc.option(fc.string({ unit: 'grapheme', minLength: 1 }), { nil: undefined });
  const connections = fc.record({
    host: fc.constantFrom(undefined, 'db', '::1', 'https://api.example/V1', '/var/Run'),
    port: fc.option(fc.nat(65_535), { nil: undefined }),
    login: part,
    password: part,
    schema: part,
    extra: part.map((text) => text && JSON.stringify({ text })),
  });
  fc.assert(
    fc.property(connections, (fields) => {
      const connection = { connId: 'c', connType: 'my_type', ...fields };
      expect(parseConnection('c', connectionUri(connection))).toEqual(connection);
    }),
    { seed: 1 },
  );
});
