import {
  accessLine,
  albLine,
  CLOUDFRONT_LINES,
  ELB_LINES,
  FLOW_LINES,
  NLB_LINE,
  text,
  trail,
  trailEvent,
} from '../tables/logs/samples.ts';

export const LOG_SAMPLES = {
  alb: text([
    albLine({ agent: String.raw`a \x22caf\xC3\xA9\x22 \\ \x96` }),
    albLine({ target: '- -1 -1 -1 503 -', request: '- - - ', tail: '' }),
  ]),
  elb: text(ELB_LINES),
  nlb: text([NLB_LINE]),
  s3_access: text([
    accessLine({ key: 'a%2520b%252Bc', request: '"GET /a%20b%2Bc HTTP/1.1"' }),
    accessLine({ key: '100%2525', time: '02/Mar/2026:09:00:01 +0200' }),
    accessLine({ key: '-', request: '-' }),
  ]),
  cloudfront: text(CLOUDFRONT_LINES),
  vpc_flow: text(FLOW_LINES),
  cloudtrail: trail(trailEvent('PutObject'), trailEvent('GetObject', { errorCode: 'AccessDenied' })),
};
